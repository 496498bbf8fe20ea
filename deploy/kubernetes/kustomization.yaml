apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - files.yaml
  - migrate.yaml
  - web.yaml
  - worker.yaml
  - ingress.yaml
images:
  - name: cocreate
    newName: registry.example.org/cocreate
    newTag: 0.1.0
# A file of NAME=value lines, with DATABASE_URL, REDIS_URL, COCREATE_SECRET_KEY and COCREATE_PUBLIC_URL.
secretGenerator:
  - name: cocreate
    envs: [.env]
patches:
  - path: pod.yaml
    target:
      kind: Deployment|Job
