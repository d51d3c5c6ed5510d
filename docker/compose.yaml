# Quoth in one container. Settings go in docker/settings.env, if you need any.
name: quoth

services:
  server:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    env_file:
      - path: settings.env
        required: false
    ports: ["127.0.0.1:8787:8787"]
    volumes: ["data:/data"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 40s

volumes:
  data:
