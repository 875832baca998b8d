# The workspace for emulate_test.go.
slack:
  users:
    - name: morgan
    - name: helper
  channels:
    - name: payments
  tokens:
    - { token: xoxp-emulate, type: user, user: morgan }
    - { token: xoxb-emulate, type: bot, user: helper }
  oauth_apps:
    - client_id: "1111.2222"
      client_secret: emulate-secret
      name: skillhost
      redirect_uris: ["http://localhost/callback"]
