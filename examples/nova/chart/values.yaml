images:
  tags:
    nova_api: registry.example.org/nova:1
    nova_db_sync: registry.example.org/nova:1
    bootstrap: registry.example.org/nova:1
pod:
  replicas:
    osapi: 1
network:
  ssh:
    enabled: false
conf:
  nova:
    DEFAULT:
      debug: true
      log_config_append: /etc/nova/logging.conf
      state_path: /var/lib/nova
