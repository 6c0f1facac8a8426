# For docker-compose.single.yml, where one process has the metrics of all five services.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: owl
    static_configs:
      - targets: ["gateway:6780", "console:6780"]
    metric_relabel_configs:
      - source_labels: [__name__]
        regex: ".*_created|python_.*"
        action: drop
