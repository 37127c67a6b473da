# For /etc/notelith/config.yml. Each option of `notelith serve --help` may be set under `serve`.
store: /var/lib/notelith/store
serve:
  listen: 127.0.0.1:17461
  workers: 2
  metrics: 127.0.0.1:17463
  log_level: info
