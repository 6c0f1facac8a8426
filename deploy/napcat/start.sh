#!/usr/bin/env bash
# Runs in NapCat's image, from /app: points it at the gateway and silences its log, then starts it as usual.
set -euo pipefail
shopt -s nullglob
config=napcat/config
ONEBOT_TOKEN="${ONEBOT_TOKEN:-$(cat /secrets/onebot/OWL_ONEBOT__ACCESS_TOKEN)}"
WEBUI_TOKEN="${WEBUI_TOKEN:-$(cat /secrets/napcat/password)}"
export WEBUI_TOKEN

# The image's own start would unpack NapCat over these settings, so unpack it first.
[ -f napcat/napcat.mjs ] || unzip -qn NapCat.Shell.zip -d napcat

# NapCat logs the text of every chat. It keeps a copy of this file for each account that has logged in.
[ -f "$config/napcat.json" ] || echo '{"fileLog": false, "consoleLog": false}' >"$config/napcat.json"
for file in "$config"/napcat.json "$config"/napcat_[0-9]*.json; do
    silenced="$(sed -E 's/("(consoleLog|fileLog)"[[:space:]]*:[[:space:]]*)true/\1false/g' "$file")"
    printf '%s\n' "$silenced" >"$file"
done

# An account's copy of the connection would keep an old token, and NapCat makes a new one at login.
rm -f "$config"/onebot11_*.json
token="$(printf %s "$ONEBOT_TOKEN" | sed 's/["\\]/\\&/g')"
cat >"$config/onebot11.json" <<JSON
{
  "network": {
    "websocketClients": [
      {
        "name": "owl",
        "enable": true,
        "url": "$ONEBOT_URL",
        "token": "$token",
        "messagePostFormat": "array",
        "reportSelfMessage": false,
        "heartInterval": 15000,
        "reconnectInterval": 3000
      }
    ]
  }
}
JSON

# The image applies WEBUI_TOKEN only where this file is missing.
grep -qsF "\"$WEBUI_TOKEN\"" "$config/webui.json" || rm -f "$config/webui.json"

exec bash entrypoint.sh
