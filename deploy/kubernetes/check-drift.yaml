# Fails when the volume differs from the manifest. Alert on its failed Jobs.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hermes-check-drift
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 10000
            runAsGroup: 10000
            fsGroup: 10000
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: { type: RuntimeDefault }
          automountServiceAccountToken: false
          containers:
            - name: hermesctl
              image: hermesctl
              command: [hermesctl, plan, --check, --offline]
              env:
                - { name: HERMESCTL_MANIFEST, value: /project/volume/hermes.toml }
                - { name: HERMES_HOME, value: /tmp/home }
              volumeMounts:
                - { name: skills, mountPath: /srv/skills, readOnly: true }
                - { name: tmp, mountPath: /tmp }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
          volumes:
            - { name: skills, persistentVolumeClaim: { claimName: hermes-skills, readOnly: true } }
            - { name: tmp, emptyDir: {} }
