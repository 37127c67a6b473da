# The image's /etc/notelith/config.yml. A NOTELITH_* variable or a flag overrides each setting.
store: /var/lib/notelith/store
serve:
  listen: 0.0.0.0:17461
  http: 0.0.0.0:17464
  # A published port is reached at the host's address, which the server cannot know.
  allow_host: [127.0.0.1]
  tls_cert: /var/lib/notelith/tls/server.pem
  tls_key: /var/lib/notelith/tls/server.key
  # notelith-ready asks this port.
  metrics: 127.0.0.1:17463
