# Runs a compiler that is no child of the caller's: sh background.sh SCRATCH SOURCE COMMAND...
#
# Standard input and output are one socket. The compiler's status is written to it, and its
# messages to SCRATCH/log. When the caller closes the socket, or dies, all is killed and removed.

scratch=$1 source=$2
shift 2
exec 3<&0
{
  mkdir -m 700 "$scratch" || exit
  # At the lowest priority it would starve beside the very work that it is to speed up.
  {
    printf %s "$source" | TMPDIR=$scratch nice -n 10 "$@" >"$scratch/log" 2>&1
    echo $?
  } &
  read -r _ <&3
  trap '' TERM
  kill -TERM 0
  wait
  rm -rf "$scratch"
} &
