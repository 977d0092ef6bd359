# yaml-language-server: $schema=../schema/fleet.json
kind: fleet
name: golden
owner: false

machines:
  app:
    architecture: amd64
    firmware: secureBoot
    devices: { rng: true, tpm: true }
    networks:
      - { name: default, binding: masquerade }
    virtualMachine:
      rootDisk: { sourceRef: os-images/fedora, size: 30Gi, volumeMode: Block }
    volumes:
      - { name: settings, configMap: app-settings }
      - { name: licence, secret: { secretName: app-licence, optional: true } }
    cloudInit:
      mounts:
        - [/dev/disk/by-id/virtio-settings, /etc/app, iso9660, "ro,nofail"]
