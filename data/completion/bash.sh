# Completes the command line of bough, in bash.
_bough() {
  mapfile -t COMPREPLY < <("$1" complete-line -- "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  if [[ ${COMPREPLY[0]:-} == *= ]]; then compopt -o nospace; fi
  # bash replaces only what follows the =.
  if [[ $COMP_WORDBREAKS == *=* && ${COMPREPLY[0]:-} == *=?* ]]; then COMPREPLY=("${COMPREPLY[@]#*=}"); fi
}
complete -o default -F _bough bough
