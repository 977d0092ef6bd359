# A hook: Helm makes it anew for every revision.
apiVersion: batch/v1
kind: Job
metadata:
  name: nova-db-sync
  annotations:
    helm.sh/hook: post-install,post-upgrade
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: db-sync
          image: {{ .Values.images.tags.nova_db_sync }}
          args: [{{ ternary "install" "upgrade" .Release.IsInstall }}]
---
# No hook: an upgrade with a new image fails unless it is deleted first.
apiVersion: batch/v1
kind: Job
metadata:
  name: nova-bootstrap
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: bootstrap
          image: {{ .Values.images.tags.bootstrap }}
