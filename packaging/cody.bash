# shellcheck shell=bash
# Completion for cody and gpushimd. It asks the program for its help, so it knows what that knows.

# _cody_values OPTION HELP PROGRAM: the words that the option takes, if they are a closed set.
_cody_values() {
    if [[ $1 == --gpu ]]; then
        "$3" gpus 2>/dev/null | sed '1d; s/ .*//'
    else
        sed -nE "s/.*$1 ([a-z]+(\|[a-z]+)+).*/\1/p
            s/^ +$1 [A-Z]+ +([a-z]+(, [a-z]+)+ or [a-z]+).*/\1/p" <<<"$2" | sed -E 's/\||, | or / /g'
    fi
}

_cody() {
    local typed=${COMP_LINE:0:COMP_POINT} words help choices=''
    # Bash would also split at a colon, which a GPU's name has.
    read -ra words <<<"$typed"
    [[ $typed != *[[:space:]] ]] || words+=('')
    local program=${words[0]/#\~\//$HOME/} last=$((${#words[@]} - 1))
    local word=${words[last]} previous=${words[last - 1]} command=()

    [[ $program == *gpushimd || $last == 1 ]] || command=("${words[1]}")
    help=$("$program" "${command[@]}" --help 2>/dev/null)
    if [[ $word == -* ]]; then
        choices="--help $(grep -oE '(^|[[ |])--?[a-z][a-z-]*' <<<"$help" | tr -d '[ |')"
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        choices=$(_cody_values "$previous" "$help" "${program/%gpushimd/cody}")
    elif ((last == ${#command[@]} + 1)); then
        choices=$(sed -nE 's/^(  |usage: cody [a-z]+ | +cody [a-z]+ )([a-z][a-z-]*)( .*|$)/\2/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
    [[ $word != *:* || $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${word%:*}":}")
}

complete -o default -F _cody cody gpushimd
