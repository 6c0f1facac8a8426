apiVersion: 1
providers:
  - name: owl
    type: file
    folder: OWL
    options:
      path: /etc/grafana/dashboards
