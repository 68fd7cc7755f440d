{{- $worker := list . "worker" -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rookery.metadata" $worker | nindent 2 }}
spec:
  {{- if not .Values.worker.autoscaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "rookery.selector" $worker | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rookery.selector" $worker | nindent 8 }}
    spec:
      {{- include "rookery.pod" . | nindent 6 }}
      # On SIGTERM a worker takes no more jobs, finishes its games, reports them and exits.
      terminationGracePeriodSeconds: {{ .Values.worker.drainSeconds }}
      nodeSelector: {{ toJson .Values.worker.nodeSelector }}
      tolerations: {{ toJson .Values.worker.tolerations }}
      containers:
        - name: worker
          {{- include "rookery.container" . | nindent 10 }}
          args:
            - worker
            - --arbiter=http://{{ include "rookery.name" . }}-arbiter:7400
            - --token-file=/secrets/worker/token
            - --slots={{ .Values.worker.slots }}
            {{- range .Values.worker.args }}
            - {{ . | quote }}
            {{- end }}
          {{- /* A worker offers all that its limits allow, and without any that is the whole node. */}}
          {{- $resources := deepCopy (.Values.worker.resources | default dict) }}
          {{- $limits := merge ($resources.limits | default dict) ($resources.requests | default dict) }}
          resources: {{ toJson (set $resources "limits" $limits) }}
          volumeMounts:
            - { name: token, mountPath: /secrets/worker, readOnly: true }
            - { name: cache, mountPath: /var/lib/rookery }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: token
          secret:
            secretName: {{ include "rookery.tokens" . | quote }}
            defaultMode: 0440
            items: [{ key: worker, path: token }]
        - { name: cache, emptyDir: {} }
        - { name: scratch, emptyDir: {} }
{{- with .Values.worker.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "rookery.metadata" $worker | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "rookery.name" $ }}-worker }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: External
      external:
        metric: { name: rookery_queue_depth }
        target: { type: AverageValue, averageValue: {{ .jobsPerWorker | quote }} }
{{- end }}
{{- end }}
