# Nothing here reaches another host: no federation, key servers, identity servers, statistics or error
# reports. A push gateway is called only for a pusher, and no account has one.
version: 2
global:
  server_name: greenroom.test
  private_key: key.pem
  disable_federation: true
  trusted_third_party_id_servers: []
  report_stats: {enabled: false, endpoint: ""}
  sentry: {enabled: false}
  metrics: {enabled: false}
  cache: {max_size_estimated: 64mb}
  jetstream: {storage_path: ., in_memory: {{.InMemory}}}
tracing: {enabled: false}
client_api:
  registration_disabled: false
  guests_disabled: true
  rate_limiting: {enabled: false}
federation_api:
  key_perspectives: []
  database: {connection_string: "{{.Database "federation"}}"}
key_server:
  database: {connection_string: "{{.Database "keys"}}"}
media_api:
  base_path: media
  database: {connection_string: "{{.Database "media"}}"}
mscs:
  database: {connection_string: "{{.Database "mscs"}}"}
relay_api:
  database: {connection_string: "{{.Database "relay"}}"}
room_server:
  database: {connection_string: "{{.Database "rooms"}}"}
sync_api:
  database: {connection_string: "{{.Database "sync"}}"}
user_api:
  bcrypt_cost: 4
  account_database: {connection_string: "{{.Database "accounts"}}"}
