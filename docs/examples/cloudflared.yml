# Put in the tunnel's id, your home folder and your host name.
tunnel: TUNNEL-ID
credentials-file: /home/you/.cloudflared/TUNNEL-ID.json
ingress:
  - hostname: mcp.example.org
    path: ^/mcp$
    service: http://127.0.0.1:8766
  - service: http_status:404
