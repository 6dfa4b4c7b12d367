#!/bin/sh
# Stands in for caffeinate and systemd-inhibit. Like them, it runs the command that follows its options.
# ~/awake gets a line for each call. With ~/awake-refused, an option that holds that file's text is refused.
echo "$$ ${0##*/} $*" >>"$HOME/awake"
[ ! -f "$HOME/awake-refused" ] || read -r refused <"$HOME/awake-refused"
while [ "${1#-}" != "$1" ]; do
  case $1 in *"${refused:-nothing}"*) echo "Access denied" >&2 && exit 1 ;; esac
  shift
done
exec "$@"
