# The volume's one writer. It stays when it is done, or Flux and Argo CD would make it again and
# again. A Job cannot be edited, so the annotations have them replace it when its image changes.
apiVersion: batch/v1
kind: Job
metadata:
  name: hermes-fill-volume
  annotations:
    kustomize.toolkit.fluxcd.io/force: enabled
    argocd.argoproj.io/sync-options: Force=true,Replace=true
spec:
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
