const DETACH_KEY = "Ctrl+\\";

/** Makes tmux get out of the way: every key but one goes to the agent. Options that a version lacks are set with -q. */
export function tmuxConfig(terminalType: string): string {
  return String.raw`
set -s exit-empty off
set -s escape-time 10
set -s focus-events on
set -s set-clipboard on
set -s default-terminal ${terminalType}
set -s extended-keys on
set -s terminal-features[90] '*:RGB:extkeys:clipboard'
set -gq allow-passthrough on
set -g update-environment ''
set -g history-limit 20000
set -g mouse on
set -g window-size latest
set -g automatic-rename off
set -g allow-rename off
set -g set-titles on
set -g set-titles-string '#{pane_title}'

set -g prefix None
set -g prefix2 None
unbind -n MouseDown3Pane
unbind -n MouseDown3Status
unbind -n WheelUpStatus
unbind -n WheelDownStatus
bind -n 'C-\' detach-client
# Each agent takes Ctrl+J as a new line, whichever key protocol it asked for.
bind -n S-Enter send-keys C-j

set -g status-style 'bg=default,fg=default,dim'
set -g status-format[0] '#[align=right]CodeTap · ${DETACH_KEY} leaves it running '

# A dead pane keeps its exit status and last words.
set -g remain-on-exit on
set -gq remain-on-exit-format ''
`;
}
