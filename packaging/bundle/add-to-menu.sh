#!/bin/sh
# Adds the varprior in this folder to your applications menu. With --remove, takes it out again.
set -eu
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/varprior.desktop
icon=$data/icons/hicolor/scalable/apps/varprior.svg

case "$*" in
--remove)
  rm -f "$entry" "$icon"
  echo "varprior is no longer in the menu."
  exit
  ;;
?*)
  echo "usage: $0 [--remove]" >&2
  exit 2
  ;;
esac

case "$here" in
*[%=]*) # which desktops do not accept in a program's path
  echo "Move varprior to a folder with no % or = in its path, and try again." >&2
  exit 1
  ;;
esac
if [ ! -x "$here/varprior" ]; then
  echo "There is no varprior in $here. Run the copy of this script that is in the bundle." >&2
  exit 1
fi

# A desktop entry escapes twice: once inside quotes, and once more for backslashes.
quoted=$(printf '%s' "$here/varprior" | sed -e 's/[\\"`$]/\\&/g' -e 's/\\/\\\\/g')
mkdir -p "${entry%/*}" "${icon%/*}"
cp "$here/varprior.svg" "$icon"
{
  grep -v '^Exec=' "$here/varprior.desktop"
  printf 'Exec="%s" %%f\n' "$quoted"
} >"$entry"
echo "varprior is in the menu. Run this again if you move its folder."
