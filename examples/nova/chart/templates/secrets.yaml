apiVersion: v1
kind: Secret
metadata:
  name: nova-etc
data:
  nova.yaml: {{ toYaml .Values.conf.nova | b64enc }}
{{- if .Values.network.ssh.enabled }}
---
apiVersion: v1
kind: Secret
metadata:
  name: nova-ssh
data:
  public-key: {{ b64enc .Values.network.ssh.public_key }}
  private-key: {{ b64enc .Values.network.ssh.private_key }}
{{- end }}
