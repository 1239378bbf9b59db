apiVersion: 1
providers:
  - {name: kycflow, folder: kycflow, type: file, options: {path: /etc/grafana/dashboards}}
