display_information:
  name: Greenroom
features:
  bot_user:
    display_name: Greenroom
    always_online: true
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  # With several apps in one workspace, keep slash_commands in only one of them.
  slash_commands:
    - command: /greenroom
      description: See or stop what the agents are doing
      usage_hint: status | why | details | stop | agents | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write
      - chat:write.customize
      - channels:history
      - groups:history
      - im:history
      - mpim:history
      - channels:read
      - groups:read
      - users:read
      - files:read
      - files:write
      - reactions:read
      - reactions:write
      - im:write
      - commands
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  token_rotation_enabled: false
  event_subscriptions:
    bot_events:
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - reaction_added
      - reaction_removed
