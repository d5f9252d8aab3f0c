# One Weaviate node for hopcite, reachable from this machine only. See docs/scale.md.
services:
  weaviate:
    image: cr.weaviate.io/semitechnologies/weaviate:1.40.2
    command: [--scheme, http, --host, 0.0.0.0, --port, "8080"] # inside the container
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:50051:50051
    volumes:
      - data:/var/lib/weaviate
    restart: unless-stopped
    environment:
      DISABLE_TELEMETRY: "true"
      GO_PROFILING_DISABLE: "true"
      API_BASED_MODULES_DISABLED: "true"
      AUTOSCHEMA_ENABLED: "false"
      PERSISTENCE_DATA_PATH: /var/lib/weaviate
      CLUSTER_HOSTNAME: node1
      AUTHENTICATION_ANONYMOUS_ACCESS_ENABLED: "false"
      AUTHENTICATION_APIKEY_ENABLED: "true"
      AUTHENTICATION_APIKEY_USERS: hopcite
      AUTHENTICATION_APIKEY_ALLOWED_KEYS: ${HOPCITE_WEAVIATE_API_KEY:?set it to a long random key}

volumes:
  data:
