{{- $arbiter := list . "arbiter" -}}
{{- $database := .Values.database | default dict -}}
{{- $postgres := not (empty $database.urlSecret) -}}
{{- $replicas := ternary 2 1 $postgres -}}
{{- if not (kindIs "invalid" .Values.arbiter.replicas) -}}
{{- $replicas = int .Values.arbiter.replicas -}}
{{- end -}}
{{- if and (gt $replicas 1) (not $postgres) -}}
{{- fail "arbiter.replicas above 1 needs PostgreSQL, since each arbiter would have its own SQLite arena: set database.urlSecret" -}}
{{- end -}}
{{- if and $database.caSecret (not $postgres) -}}
{{- fail "database.caSecret needs database.urlSecret" -}}
{{- end -}}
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
kind: {{ ternary "Deployment" "StatefulSet" $postgres }}
metadata:
  {{- include "rookery.metadata" $arbiter | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  {{- if $postgres }}
  # An old arbiter stops only once its replacement serves.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  {{- else }}
  serviceName: {{ include "rookery.name" . }}-arbiter
  {{- end }}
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
      {{- if $postgres }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "rookery.selector" $arbiter | nindent 14 }}
      {{- end }}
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
            {{- if $postgres }}
            - name: ROOKERY_DATABASE
              valueFrom:
                secretKeyRef: { name: {{ $database.urlSecret | quote }}, key: url }
            {{- end }}
          ports:
            - { name: arbiter, containerPort: 7400 }
          {{- if $postgres }}
          # The Service takes a moment to stop sending new connections to a pod that is being stopped.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          # This fails while the arbiter is cut off, so that callers reach another arbiter.
          readinessProbe:
            grpc: { port: 7400 }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- else }}
          # Not /readyz: with a full disk the arbiter still serves reads, and says what is wrong.
          readinessProbe:
            httpGet: { path: /healthz, port: arbiter }
          {{- end }}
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
            {{- if $database.caSecret }}
            - { name: database-ca, mountPath: /secrets/database, readOnly: true }
            {{- end }}
      volumes:
        - name: tokens
          secret: { secretName: {{ include "rookery.tokens" . | quote }}, defaultMode: 0440 }
        - { name: scratch, emptyDir: {} }
        {{- if $database.caSecret }}
        - name: database-ca
          secret:
            secretName: {{ $database.caSecret | quote }}
            items: [{ key: ca.crt, path: ca.crt }]
        {{- end }}
{{- if $postgres }}
        # The data folder is only a cache.
        - { name: data, emptyDir: {} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "rookery.metadata" $arbiter | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "rookery.selector" $arbiter | nindent 6 }}
{{- else }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.arbiter.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.arbiter.storage | quote }} }
{{- end }}
