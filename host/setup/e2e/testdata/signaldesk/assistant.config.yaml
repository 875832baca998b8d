config_version: 2
profile:
  slack_user_id: UOWNER
  timezone: Asia/Kolkata
  role: Payments lead
  teams: []
  owned_systems: []
  preferred_tone: 'dry: "no" emoji'
  escalation_style: be explicit about urgency and unknowns
  default_uncertainty_language: I may be missing context, but based on what I can see
  writing_style:
    preferred_format: concise Slack reply with short paragraphs or bullets when helpful
    notes:
      - "Grüße # not a comment"
    examples:
      - |-
        Looking now.
        Back in 10 👍
dashboard:
  enabled: true
  host: 127.0.0.1
  port: 31337
slack:
  draft_surface: dm
  post_mode: manual_only
  max_drafts_per_hour: 7
  oauth:
    enabled: true
    client_id_env: SLACK_CLIENT_ID
    client_secret_env: SLACK_CLIENT_SECRET
    redirect_host: 127.0.0.1
    redirect_port: 31337
    redirect_path: /slack/oauth/callback
    installation_store: ~/.config/signald/slack-installation.json
    scopes:
      - app_mentions:read
      - commands
      - chat:write
      - users:read
      - channels:history
      - reactions:write
      - im:write
    user_scopes:
      - channels:history
      - groups:history
      - im:history
      - mpim:history
      - search:read
      - chat:write
triggers:
  bot_mentions:
    enabled: true
  personal_mentions:
    enabled: true
    allowed_channels: []
    excluded_channels:
      - C0LEADS
    ignore_bots: true
    ignore_self: true
context:
  thread_replies_limit: 50
  channel_history_before_message: 20
  max_slack_context_chars: 12000
  store_slack_context_ttl_hours: 24
  max_evidence_items: 24
repositories:
  - id: payments.api
    path: /home/owner/code/Payments.API
    github_repo: acme/payments
    channels:
      - C0GENERAL
    anchor:
      enabled: true
      command:
        - anchor
        - serve
      index_limit: 200
      index_all: false
      sync_on_index: false
      env_allowlist:
        - HOME
        - PATH
        - LANG
        - LC_ALL
        - TZ
        - TMPDIR
        - GITHUB_TOKEN
        - GH_TOKEN
    include:
      - src/**
      - docs/**
      - README.md
    exclude:
      - .env*
      - "**/*.pem"
      - "**/*secret*"
      - node_modules/**
      - build/**
      - dist/**
local_docs:
  - id: runbooks
    path: runbooks
    repo_id: payments.api
    include:
      - "**/*.md"
      - "**/*.mdx"
      - "**/*.txt"
      - README*
    exclude:
      - node_modules/**
      - dist/**
      - build/**
      - .git/**
      - .env*
      - "**/*.pem"
      - "**/*secret*"
inbox:
  enabled: true
  batch_low_priority: true
  retention_days: 14
watch:
  enabled: true
  allowed_channels: []
  notification_rules:
    user_mentions: true
    waiting_on_user: true
    incident_language: true
    reopened_after_minutes: 120
mcp:
  enabled: true
  servers:
    - id: docs
      enabled: true
      command:
        - wiki-server
        - --stdio
      env_allowlist:
        - HOME
        - PATH
        - LANG
        - LC_ALL
        - TZ
        - TMPDIR
      timeout_seconds: 30
      local_only: true
      read_only: true
      allowed_tools:
        - wiki_search
    - id: Tracker.v2
      enabled: true
      command:
        - tracker-mcp
      env_allowlist:
        - HOME
        - PATH
        - LANG
        - LC_ALL
        - TZ
        - TMPDIR
      timeout_seconds: 30
      local_only: true
      read_only: true
      allowed_tools: []
tools:
  providers:
    - id: docs
      type: mcp
      enabled: true
      mcp_server_id: docs
      description: Read-only MCP context provider
      auth_required: []
      read_only: true
    - id: Tracker.v2
      type: mcp
      enabled: true
      mcp_server_id: Tracker.v2
      description: Read-only MCP context provider
      auth_required: []
      read_only: true
agents:
  default: local-agent
  available:
    - id: local-agent
      command:
        - ./agent.sh
        - chat
        - --json
      local_only: true
      timeout_seconds: 90
focus:
  enabled: true
  attention_budget:
    max_interruptions_per_hour: 3
    batch_low_priority_every_minutes: 60
    quiet_hours:
      enabled: false
      start: 18:00
      end: 09:00
  priority_model:
    direct_mention: high
    owned_repo_mentioned: high
    incident_channel: critical
    waiting_on_user: high
    fyi_only: low
    bot_noise: ignore
security:
  require_approval_before_posting: true
  allow_agent_file_writes: false
  allow_network_for_agents: false
  redact_slack_user_emails: true
