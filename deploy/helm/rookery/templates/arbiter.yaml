{{- $arbiter := list . "arbiter" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "rookery.metadata" $arbiter | nindent 2 }}
spec:
  selector:
    {{- include "rookery.selector" $arbiter | nindent 4 }}
  ports:
    - { name: arbiter, port: 7400, targetPort: arbiter }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "rookery.metadata" $arbiter | nindent 2 }}
spec:
  # One data folder has one arbiter.
  replicas: 1
  serviceName: {{ include "rookery.name" . }}-arbiter
  selector:
    matchLabels:
      {{- include "rookery.selector" $arbiter | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rookery.selector" $arbiter | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7400"
    spec:
      {{- include "rookery.pod" . | nindent 6 }}
      containers:
        - name: arbiter
          {{- include "rookery.container" . | nindent 10 }}
          args: {{ concat (list "arbiter" "--listen=0.0.0.0:7400" "--insecure") .Values.arbiter.args | toJson }}
          env:
            - name: ROOKERY_REDIS
              {{- if .Values.redis.urlSecret }}
              valueFrom:
                secretKeyRef: { name: {{ .Values.redis.urlSecret | quote }}, key: url }
              {{- else }}
              value: redis://{{ include "rookery.name" . }}-redis:6379
              {{- end }}
          ports:
            - { name: arbiter, containerPort: 7400 }
          # Not /readyz: with a full disk the arbiter still serves reads, and says what is wrong.
          readinessProbe:
            httpGet: { path: /healthz, port: arbiter }
          livenessProbe:
            httpGet: { path: /healthz, port: arbiter }
            timeoutSeconds: 5
          startupProbe:
            httpGet: { path: /healthz, port: arbiter }
            failureThreshold: 60
          resources: {{ toJson .Values.arbiter.resources }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/rookery/rookery-data }
            - { name: tokens, mountPath: /var/lib/rookery/rookery-data/tokens, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: tokens
          secret: { secretName: {{ include "rookery.tokens" . | quote }}, defaultMode: 0440 }
        - { name: scratch, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.arbiter.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.arbiter.storage | quote }} }
