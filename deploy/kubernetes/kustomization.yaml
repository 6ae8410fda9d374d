apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - storage.yaml
  - fill-volume.yaml
  - agent.yaml
  - check-drift.yaml

# Point these at your own builds.
images:
  - name: hermesctl
    newName: registry.example.com/hermesctl
    newTag: v1
  - name: hermes-agent
    newName: registry.example.com/hermes-agent
    newTag: v1
