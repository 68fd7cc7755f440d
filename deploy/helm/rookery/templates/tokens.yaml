{{- if not .Values.tokensSecret }}
{{- $stored := (lookup "v1" "Secret" .Release.Namespace (include "rookery.tokens" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "rookery.metadata" (list . "tokens") | nindent 2 }}
  annotations:
    # The Secret survives an uninstall, as the arbiter's volume or database does.
    helm.sh/resource-policy: keep
data:
  {{- range list "admin" "worker" }}
  {{ . }}: {{ get $stored . | default (randAlphaNum 48 | b64enc) }}
  {{- end }}
{{- end }}
