{{- if not .Values.redis.urlSecret }}
{{- $redis := list . "redis" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "rookery.metadata" $redis | nindent 2 }}
spec:
  selector:
    {{- include "rookery.selector" $redis | nindent 4 }}
  ports:
    - { name: redis, port: 6379 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rookery.metadata" $redis | nindent 2 }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "rookery.selector" $redis | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "rookery.selector" $redis | nindent 8 }}
    spec:
      {{- include "rookery.pod" . | nindent 6 }}
      containers:
        - name: redis
          image: {{ .Values.redis.image | quote }}
          {{- include "rookery.unprivileged" . | nindent 10 }}
          # The arbiter rebuilds the queue from its store, so nothing is saved.
          command: [redis-server, --save, "", --protected-mode, "no"]
          readinessProbe:
            exec: { command: [redis-cli, ping] }
---
# Redis has no password, so only the arbiters may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rookery.metadata" $redis | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "rookery.selector" $redis | nindent 6 }}
  ingress:
    - from:
        - podSelector:
            matchLabels:
              {{- include "rookery.selector" (list . "arbiter") | nindent 14 }}
{{- end }}
