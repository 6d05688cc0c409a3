#!/bin/sh
# Apple's mktemp prefers the user's own temporary folder to TMPDIR, and a probe cannot write there.
# This one comes first on a probe's PATH, and spells out the template that Apple's would choose.
flags=
unset prefix
while getopts :dqut: option; do
    case $option in
        [dqu]) flags=$flags$option ;;
        t) prefix=$OPTARG ;;
        *) exec /usr/bin/mktemp "$@" ;;
    esac
done
shift $((OPTIND - 1))
[ $# -gt 0 ] || prefix=${prefix-tmp}
exec /usr/bin/mktemp ${flags:+"-$flags"} -- ${prefix+"${TMPDIR:-/tmp}/$prefix.XXXXXXXXXX"} "$@"
