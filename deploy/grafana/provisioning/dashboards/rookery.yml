apiVersion: 1
providers:
  - name: Rookery
    type: file
    options:
      path: /etc/rookery
