# Each replica has a home of its own, converged before its agent starts.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hermes-agent
spec:
  serviceName: hermes-agent
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: hermes-agent }
  template:
    metadata:
      labels: { app.kubernetes.io/name: hermes-agent }
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 10000
        runAsGroup: 10000
        fsGroup: 10000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      automountServiceAccountToken: false
      initContainers:
        - name: hermesctl
          image: hermesctl
          # Conflicts exit 2. An agent that edited a skill should still start.
          command: [sh, -c, "hermesctl apply --yes --locked --offline || [ $? -eq 2 ]"]
          env:
            - { name: HERMESCTL_MANIFEST, value: /project/agent/hermes.toml }
            - { name: HERMES_HOME, value: /opt/data }
            # They choose the manifest's [labels] overlays. Separate them with commas.
            - { name: HERMESCTL_LABELS, value: pod }
          volumeMounts:
            - { name: home, mountPath: /opt/data }
            - { name: skills, mountPath: /srv/skills, readOnly: true }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      containers:
        - name: agent
          image: hermes-agent
          # Not `command`, which would skip the image's entrypoint and the set-up that this does.
          args: [gateway, run]
          env:
            - { name: HERMES_HOME, value: /opt/data }
          volumeMounts:
            - { name: home, mountPath: /opt/data }
            # Read-only, or one agent could edit the skills of all.
            - { name: skills, mountPath: /srv/skills, readOnly: true }
          # That entrypoint starts as root, and runs the agent as user 10000.
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL], add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID] }
      volumes:
        - { name: skills, persistentVolumeClaim: { claimName: hermes-skills, readOnly: true } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 5Gi
