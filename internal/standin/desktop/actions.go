package desktop

// Action is something that the owner, a contact or the desktop does. App.Do performs it.
// Only Focus(true), Input and Press count as the owner's input, so a test can arrange
// the view without making Signal active.
type Action struct {
	Name    string   `json:"name"`
	Target  string   `json:"target"`
	Text    string   `json:"text"`
	On      bool     `json:"on"`
	Pixels  int      `json:"pixels"`
	Message *Message `json:"message,omitempty"`
}

// Tab is a tab of the navigation rail.
type Tab string

// The tabs. Only ChatsTab mounts the chat list and the open chat.
const (
	ChatsTab    Tab = "Chats"
	CallsTab    Tab = "Calls"
	StoriesTab  Tab = "Stories"
	SettingsTab Tab = "Settings"
)

const (
	focusAction = "focus"
	hideAction  = "hide"
	inputAction = "input"
)

// Deliver adds a message to a chat. An outgoing one stands for a message that
// the owner sent from their phone: it is not unread and not in the Record.
func Deliver(chatID string, message Message) Action {
	return Action{Name: "deliver", Target: chatID, Message: &message}
}

// ContactTyping starts or stops the other side's typing indicator.
func ContactTyping(chatID string, on bool) Action {
	return Action{Name: "contactTyping", Target: chatID, On: on}
}

// ReadOnPhone clears a chat's unread count, as a linked device does.
func ReadOnPhone(chatID string) Action { return Action{Name: "readOnPhone", Target: chatID} }

// Focus gives the window the desktop's focus, with a move of the mouse, or takes it away.
// document.hasFocus() follows, in every world.
func Focus(on bool) Action { return Action{Name: focusAction, On: on} }

// Hide minimises the window, or brings it back without focus.
func Hide(on bool) Action { return Action{Name: hideAction, On: on} }

// Input moves the mouse. A focused window is active for 15 seconds after input.
func Input() Action { return Action{Name: inputAction} }

// Press presses the Shift key, which types nothing.
func Press() Action { return Action{Name: inputAction, On: true} }

// Idle makes the owner's last input long ago.
func Idle() Action { return Action{Name: "idle"} }

// OpenChat opens a chat, or closes the open one if chatID is empty.
func OpenChat(chatID string) Action { return Action{Name: "openChat", Target: chatID} }

// Type adds text to the open chat's editor. The Record gets no typing indicator for it.
func Type(text string) Action { return Action{Name: "type", Text: text} }

// StageReply stages a reply to the open chat's newest message.
func StageReply() Action { return Action{Name: "stageReply"} }

// StageFile stages a small file in the open chat.
func StageFile(name string) Action { return Action{Name: "stageFile", Text: name} }

// EditLast starts editing the owner's newest message in the open chat.
func EditLast() Action { return Action{Name: "editLast"} }

// LargeComposer switches to the composer in which Enter adds a line.
func LargeComposer(on bool) Action { return Action{Name: "largeComposer", On: on} }

// ShowDetails covers the open chat with its details panel.
func ShowDetails(on bool) Action { return Action{Name: "showDetails", On: on} }

// SwitchTab selects a tab.
func SwitchTab(tab Tab) Action { return Action{Name: "switchTab", Target: string(tab)} }

// Search puts a query in the search box.
func Search(query string) Action { return Action{Name: "search", Text: query} }

// ChooseFolder selects a folder by name, or "All chats" if name is empty.
func ChooseFolder(name string) Action { return Action{Name: "chooseFolder", Target: name} }

// FilterUnread presses or releases the unread filter.
func FilterUnread(on bool) Action { return Action{Name: "filterUnread", On: on} }

// ShowArchive enters or leaves the archive.
func ShowArchive(on bool) Action { return Action{Name: "showArchive", On: on} }

// Narrow shrinks the left pane to avatars, without a search box.
func Narrow(on bool) Action { return Action{Name: "narrow", On: on} }

// ScrollList scrolls the chat list to an offset.
func ScrollList(pixels int) Action { return Action{Name: "scrollList", Pixels: pixels} }

// ScrollTimeline scrolls the open chat to an offset.
func ScrollTimeline(pixels int) Action { return Action{Name: "scrollTimeline", Pixels: pixels} }

// SwitchChatOnInput makes the owner open a chat right after the next text enters the composer.
func SwitchChatOnInput(chatID string) Action {
	return Action{Name: "switchChatOnInput", Target: chatID}
}
