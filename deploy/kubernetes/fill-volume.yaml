# The volume's one writer. A Job cannot be edited, so it goes away to make room for the next.
apiVersion: batch/v1
kind: Job
metadata:
  name: hermes-fill-volume
spec:
  ttlSecondsAfterFinished: 300
  backoffLimit: 2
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
          command: [hermesctl, apply, --yes, --locked, --offline]
          env:
            - { name: HERMESCTL_MANIFEST, value: /project/volume/hermes.toml }
            - { name: HERMES_HOME, value: /tmp/home }
          volumeMounts:
            - { name: skills, mountPath: /srv/skills }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: skills, persistentVolumeClaim: { claimName: hermes-skills } }
        - { name: tmp, emptyDir: {} }
