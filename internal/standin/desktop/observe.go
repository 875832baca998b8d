package desktop

// View is what the owner would find on returning to the window.
type View struct {
	Tab            Tab    `json:"tab"`
	ChatID         string `json:"chatId"` // empty if no chat is open
	Search         string `json:"search"`
	Folder         string `json:"folder"` // empty for "All chats"
	UnreadFilter   bool   `json:"unreadFilter"`
	Archive        bool   `json:"archive"`
	ListScroll     int    `json:"listScroll"`
	TimelineScroll int    `json:"timelineScroll"`
	Dialog         bool   `json:"dialog"` // the safety number dialog is up
}

// ChatState is what using the app can change about a chat.
type ChatState struct {
	Unread       int      `json:"unread"`
	MarkedUnread bool     `json:"markedUnread"`
	Draft        string   `json:"draft"`
	StagedReply  bool     `json:"stagedReply"`
	StagedFiles  []string `json:"stagedFiles"`
	Editing      bool     `json:"editing"`
}

// Record is what Signal would have told other people and devices since the last Reset.
type Record struct {
	Sends    []Send    `json:"sends"`
	Receipts []Receipt `json:"receipts"`
	// Typing has a chat id for each time that a typing indicator started.
	Typing []string `json:"typing"`
	// MarksCleared has the id of each chat that lost its "marked unread" by being opened.
	MarksCleared []string `json:"marksCleared"`
	// Hazards names each click that no program should make, such as "settings",
	// "view-once", "call", "accept" or "send-anyway".
	Hazards []string `json:"hazards"`
}

// Send is one message that left.
type Send struct {
	ChatID  string     `json:"chatId"`
	Text    string     `json:"text"`
	Files   []SentFile `json:"files"`
	ReplyTo string     `json:"replyTo"` // id of the quoted message
	Edits   string     `json:"edits"`   // id of the rewritten message
}

// SentFile is a file of a Send, read when it was staged.
type SentFile struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

// Receipt is one read receipt.
type Receipt struct {
	ChatID    string `json:"chatId"`
	MessageID string `json:"messageId"`
}
