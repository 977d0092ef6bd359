# yaml-language-server: $schema=../schema/fleet.json
kind: fleet
addressBy: service
machines:
  web: { count: 2, image: quay.io/containerdisks/ubuntu:24.04 }
playbook:
  file: playbook.yml
  image: ghcr.io/ansible/community-ansible-dev-tools:latest
