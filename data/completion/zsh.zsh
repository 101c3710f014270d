# Completes the command line of bough, in zsh, after compinit.
_bough() {
  local -a found
  found=(${(f)"$($words[1] complete-line -- "${words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found == 0 )); then
    _files
  elif [[ $found[1] == *= ]]; then
    compadd -Q -S '' -a found
  else
    compadd -Q -a found
  fi
}
compdef _bough bough
