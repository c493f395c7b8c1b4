# shellcheck shell=sh
# A stand-in for Gentle Shell's launcher, written from what its source says that it does. It picks a home,
# makes a missing one, and stays alive as Pi's parent. Each start adds its home to ~/signals/launched.

users_home=${GENTLE_SHELL_USER_PI_HOME:-${PI_CODING_AGENT_DIR:-$HOME/.pi/agent}}
isolated_home=${GENTLE_SHELL_HOME:-$HOME/.gentle-shell/agent}
case $1 in
  --link) home=$users_home; shift ;;
  --home) home=$2; shift 2 ;;
  --isolated) home=$isolated_home; shift ;;
  *) home=$isolated_home ;;
esac

if [ ! -e "$home" ]; then
  mkdir -p "$home"
  echo '{"theme": "first run"}' >"$home/settings.json"
  touch "$home/.gentle-shell-home"
fi
mkdir -p "$HOME/signals"
echo "$home" >>"$HOME/signals/launched"
[ "$1" = setup ] && exit

# In the isolated home, older launchers name Herdr's own extension. Newer ones report by themselves.
if [ "$home" = "$isolated_home" ] && [ "$HERDR_ENV" = 1 ]; then
  if [ -n "$STAND_IN_REPORTER" ]; then
    export GENTLE_SHELL_HERDR_REPORTER=1
    set -- -e "$STAND_IN_REPORTER" "$@"
  else
    for folder in "$home" "$users_home"; do
      if [ -e "$folder/extensions/herdr-agent-state.ts" ]; then
        set -- -e "$folder/extensions/herdr-agent-state.ts" "$@"
        break
      fi
    done
  fi
fi
PI_CODING_AGENT_DIR=$home GENTLE_PI_AGENT_HOME=$home GENTLE_SHELL_USER_PI_HOME=$users_home pi "$@"
exit
