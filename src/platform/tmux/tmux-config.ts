const DETACH_KEY = "Ctrl+\\";

/** No agent's UI takes either. The second is for a terminal or an outer tmux that keeps the first for itself. */
export const PICKER_KEYS = [
  { label: "Ctrl+Q", tmux: "C-q", sequence: "\x11" },
  { label: "Ctrl+^", tmux: "C-^", sequence: "\x1e" },
] as const;

/** In the folder of the sockets. It gets the client's process id, the client's name and the session's id. */
export const PICKER_SCRIPT = "picker.sh";

/** Our own tmux options. None ever holds a title or other text of an agent's, since tmux would obey a `#[` in it. */
export const OPTIONS = {
  /** How many sessions need the user, and the names of those that are in tmux. The daemon sets these. */
  waiting: "@waiting",
  waitingIn: "@waiting-in",
  /** Where `PICKER_SCRIPT` is. */
  folder: "@folder",
  /** Of one tmux session: our id of it, and the key to name. `codetap attach` sets these. */
  session: "@session",
  key: "@key",
} as const;

const OTHERS = `#{e|-:#{?${OPTIONS.waiting},#{${OPTIONS.waiting}},0},#{m:*#{session_name}*,#{${OPTIONS.waitingIn}}}}`;
const COUNT = `#{?${OTHERS},#[nodim reverse fg=yellow] ${OTHERS} #{?#{==:${OTHERS},1},other needs,others need} you #[default],}`;
/** Only the daemon's clients have no terminal to be named after, and they end with it, however it ends. */
const IS_WATCHED = "#{m:*client-*,#{S:#{session_attached_list}}}";
const KEY = `#{?${OPTIONS.key},#{${OPTIONS.key}},${PICKER_KEYS[0].label}}`;
const STATUS = [
  `#[align=left]#{?${IS_WATCHED},${COUNT}, CodeTap is not running}`,
  `#[align=right]${KEY} sessions#{?#{e|<:#{client_width},68},, · ${DETACH_KEY} leaves it running} `,
].join("");
/** `run-shell -C` fills in the formats, which a popup's command does not in every version. */
const POPUP = String.raw`run-shell -C "display-popup -EE -w #{?#{e|<:#{client_width},120},100%,116} -h #{?#{e|<:#{client_height},36},90%,30} -d '##{${OPTIONS.folder}}' '/bin/sh ${PICKER_SCRIPT} #{client_pid} #{client_name} #{${OPTIONS.session}}'"`;

/** Makes tmux get out of the way: every key but ours goes to the agent. Options that a version lacks are set with -q. */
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
${PICKER_KEYS.map(({ tmux }) => `bind -n '${tmux}' ${POPUP}`).join("\n")}
# Each agent takes Ctrl+J as a new line, whichever key protocol it asked for.
bind -n S-Enter send-keys C-j

set -g status-style 'bg=default,fg=default,dim'
set -g status-format[0] '${STATUS}'
# Setting any option redraws the status lines, which then see whether the daemon has come or gone.
set-hook -g client-detached 'set -g @redraw 1'
set-hook -g client-attached 'set -g @redraw 1'

# A dead pane keeps its exit status and last words.
set -g remain-on-exit on
set -gq remain-on-exit-format ''
`;
}
