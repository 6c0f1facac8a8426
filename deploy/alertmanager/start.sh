#!/bin/sh
# Alertmanager reads no environment variables, so this writes its configuration from them and starts it.
set -eu
here="$(cd "$(dirname "$0")" && pwd)"
config="${TMPDIR:-/tmp}/alertmanager.yml"

quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/''/g")"; }

email() {
    [ -n "$ALERT_EMAIL_TO" ] || return 0
    : "${ALERT_SMTP_SERVER:?email needs it, such as smtp.qq.com:465}" "${ALERT_SMTP_USER:?email needs it}"
    # require_tls means STARTTLS, which fails on port 465, where the connection is TLS from the start.
    case "$ALERT_SMTP_SERVER" in *:465) starttls=false ;; *) starttls=true ;; esac
    cat <<YAML
    email_configs:
      - to: $(quoted "$ALERT_EMAIL_TO")
        from: $(quoted "$ALERT_SMTP_USER")
        smarthost: $(quoted "$ALERT_SMTP_SERVER")
        auth_username: $(quoted "$ALERT_SMTP_USER")
        auth_password: $(quoted "$ALERT_SMTP_PASSWORD")
        require_tls: $starttls
        send_resolved: true
        headers: {Subject: '{{ template "owl.subject" . }}'}
        text: '{{ template "owl.text" . }}'
        html: ''
YAML
}

webhook() {
    [ -z "$1" ] || echo "    webhook_configs: [{url: $(quoted "$1"), send_resolved: $2}]"
}

[ -n "$ALERT_EMAIL_TO$ALERT_WEBHOOK_URL" ] ||
    echo "Alerts reach nobody. Set ALERT_EMAIL_TO or ALERT_WEBHOOK_URL in .env: docs/monitoring.md." >&2

umask 077
cat >"$config" <<YAML
templates: [$(quoted "$here/messages.tmpl")]
route:
  receiver: phone
  group_by: [alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - {matchers: ['alertname="Heartbeat"'], receiver: heartbeat, group_wait: 0s, group_interval: 1m, repeat_interval: 50s}
    - {matchers: ['severity="critical"'], group_wait: 5s, group_interval: 1m, repeat_interval: 1h}
receivers:
  - name: phone
YAML
{
    email
    webhook "$ALERT_WEBHOOK_URL" true
    echo "  - name: heartbeat"
    webhook "$HEARTBEAT_URL" false
} >>"$config"

exec alertmanager --config.file="$config" "$@"
