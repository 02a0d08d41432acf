# Bash completion for the MCL toolkit. Each program lists its own options, with their choices.

_mcl_toolkit() {
    local option choices words=
    while read -r option choices; do
        [[ $2 == -* ]] && words+=" $option"
        [[ $2 != -* && $3 == "$option" ]] && words=$choices
    done < <(MCL_HELP_STYLE=words "$1" --help)
    [[ $1 == *mcl-ckpt && $COMP_CWORD == 1 ]] && words+=' info verify diff strip reset import export'
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2" || true)
}

complete -o default -F _mcl_toolkit mcl-{tokenize,corrupt,train,soup,finetune,predict,eval,ckpt}
