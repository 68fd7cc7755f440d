{{/* The start of every object's name. It leaves room for the suffixes of a StatefulSet. */}}
{{- define "rookery.name" -}}
{{- .Release.Name | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "rookery.tokens" -}}
{{- .Values.tokensSecret | default (printf "%s-tokens" (include "rookery.name" .)) -}}
{{- end }}

{{/* These two take a list of the root and a component's name. */}}
{{- define "rookery.selector" -}}
app.kubernetes.io/name: rookery
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "rookery.metadata" -}}
name: {{ include "rookery.name" (first .) }}-{{ last . }}
labels:
  {{- include "rookery.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "rookery.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "rookery.unprivileged" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "rookery.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{ include "rookery.unprivileged" . }}
{{- end }}
