apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hermes-skills
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
