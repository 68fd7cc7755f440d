global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # One job is one arena. Each arbiter is a target of its own, never reached through a load balancer.
  - job_name: rookery
    static_configs:
      - targets: ["arbiter:7400"]
    # make-secrets lists the second arbiter here, if there is one.
    file_sd_configs:
      - files: [/targets/*.json]
