apiVersion: apps/v1
kind: Deployment
metadata:
  name: nova-api-osapi
spec:
  replicas: {{ .Values.pod.replicas.osapi }}
  selector:
    matchLabels: { application: nova }
  template:
    metadata:
      labels: { application: nova }
    spec:
      containers:
        - name: api
          image: {{ .Values.images.tags.nova_api }}
{{- range $name, $port := dict "nova-api" 8774 "nova-novncproxy" 6080 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  selector: { application: nova }
  ports:
    - port: {{ $port }}
{{- end }}
