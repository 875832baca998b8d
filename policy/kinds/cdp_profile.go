package kinds

// AppProfile says, as CSS selectors, what the parts of an app's page mean.
// The host clicks and types only on what is listed here.
type AppProfile struct {
	// The window.
	NotLinked   string `toml:"not_linked"`
	Loading     string `toml:"loading"`
	Dialog      string `toml:"dialog"`
	Toast       string `toml:"toast"`
	Tab         string `toml:"tab"`
	ChatsTab    string `toml:"chats_tab"`
	SettingsTab string `toml:"settings_tab"`

	// The left pane, and what lies inside it.
	LeftPane       string `toml:"left_pane"`
	OtherTask      string `toml:"other_task"`
	List           string `toml:"list"`
	ListHeading    string `toml:"list_heading"`
	ArchiveButton  string `toml:"archive_button"`
	ArchiveBack    string `toml:"archive_back"`
	Folder         string `toml:"folder"`
	AllChatsFolder string `toml:"all_chats_folder"`
	UnreadFilter   string `toml:"unread_filter"`
	SearchBox      string `toml:"search_box"`
	Searching      string `toml:"searching"`
	NoResults      string `toml:"no_results"`

	// A row of the list, and what lies inside it.
	Row             string `toml:"row"`
	RowName         string `toml:"row_name"`
	RowUnread       string `toml:"row_unread"`
	RowMarkedUnread string `toml:"row_marked_unread"`
	RowOutgoing     string `toml:"row_outgoing"`
	RowDraft        string `toml:"row_draft"`
	RowTyping       string `toml:"row_typing"`

	// The open chat, and what lies inside it.
	Chat        string `toml:"chat"`
	ChatTitle   string `toml:"chat_title"`
	ChatCovered string `toml:"chat_covered"`
	ChatUnread  string `toml:"chat_unread"`
	Timeline    string `toml:"timeline"`
	HaveNewest  string `toml:"have_newest"`
	HaveOldest  string `toml:"have_oldest"`
	ScrollDown  string `toml:"scroll_down"`

	// An item of the timeline, and what lies inside it.
	Item             string `toml:"item"`
	Message          string `toml:"message"`
	MessageContinues string `toml:"message_continues"`
	MessageOutgoing  string `toml:"message_outgoing"`
	MessageText      string `toml:"message_text"`
	MessageStatus    string `toml:"message_status"`
	MessageFailed    string `toml:"message_failed"`
	ReadMore         string `toml:"read_more"`

	// The composer.
	Editor             string `toml:"editor"`
	EditorReady        string `toml:"editor_ready"`
	Editing            string `toml:"editing"`
	StagedReply        string `toml:"staged_reply"`
	StagedFiles        string `toml:"staged_files"`
	StagedFile         string `toml:"staged_file"`
	StagedFileName     string `toml:"staged_file_name"`
	StagedFileBusy     string `toml:"staged_file_busy"`
	StagedFileRemove   string `toml:"staged_file_remove"`
	FileInput          string `toml:"file_input"`
	MessageRequest     string `toml:"message_request"`
	AdminsOnly         string `toml:"admins_only"`
	SafetyNumber       string `toml:"safety_number"`
	SafetyNumberCancel string `toml:"safety_number_cancel"`
}

func signalProfile() AppProfile {
	const (
		row    = ".module-conversation-list__item--contact-or-conversation"
		safety = ".module-SafetyNumberChangeDialog__confirm-dialog"
		back   = ".module-left-pane__header__contents__back-button"
		// The panes for a new chat or group have the archive's back button, but not its note.
		otherTask = ".LeftPaneSearchInput__in-conversation-pill, .module-left-pane:not(:has(.module-left-pane__archive-helper-text)) " + back
	)
	return AppProfile{
		NotLinked:   "[class*=module-InstallScreen]",
		Loading:     ".app-loading-screen",
		Dialog:      ".module-modal-host__overlay-container",
		Toast:       ".Toast",
		Tab:         "[data-testid^=NavTabsItem--]",
		ChatsTab:    "[data-testid=NavTabsItem--Chats]",
		SettingsTab: "[data-testid=NavTabsItem--Settings]",

		LeftPane:       "#LeftPane",
		OtherTask:      otherTask,
		List:           ".module-conversation-list",
		ListHeading:    ".module-conversation-list__item--header",
		ArchiveButton:  ".module-conversation-list__item--archive-button",
		ArchiveBack:    back,
		Folder:         "[role=radio]",
		AllChatsFolder: "[role=radio]:not(:has(.truncate > span))",
		UnreadFilter:   ".LeftPaneSearchInput__FilterButton",
		SearchBox:      ".module-SearchInput__input",
		Searching:      "[class*=SearchResultsLoading]",
		NoResults:      "[class*=module-left-pane__no-search-results]",

		Row:             "button" + row,
		RowName:         row + "__content__header__name",
		RowUnread:       row + "__unread-indicator--unread-messages",
		RowMarkedUnread: row + "__unread-indicator--marked-unread",
		RowOutgoing:     row + "__content__message__text__status-icon",
		RowDraft:        row + "__content__message__text__draft-prefix",
		RowTyping:       ".module-typing-animation",

		Chat:        ".Inbox__conversation",
		ChatTitle:   ".module-ConversationHeader__header__info__title",
		ChatCovered: ".ConversationPanel__hidden",
		ChatUnread:  ".module-last-seen-indicator, .ScrollDownButton__badge",
		Timeline:    ".module-timeline__messages__container",
		HaveNewest:  ".module-timeline__messages--have-newest",
		HaveOldest:  ".module-timeline__messages--have-oldest",
		ScrollDown:  ".ScrollDownButton__unread-messages",

		Item:             "[data-message-id]:not(:has([data-message-id]))",
		Message:          ".module-message",
		MessageContinues: ".module-message--collapsed-above",
		MessageOutgoing:  ".module-message--outgoing",
		MessageText:      ".module-message__text",
		MessageStatus:    ".module-message__metadata__status-icon",
		MessageFailed:    "span.module-message__metadata__date",
		ReadMore:         ".MessageBody__read-more",

		Editor:             ".CompositionArea .ql-editor",
		EditorReady:        "[data-testid=CompositionInput][data-enabled=true] .ql-editor--loaded",
		Editing:            ".module-composition-input__editing-message",
		StagedReply:        ".CompositionArea .module-quote",
		StagedFiles:        ".CompositionArea__attachment-list",
		StagedFile:         ".module-staged-generic-attachment, .module-staged-attachment",
		StagedFileName:     ".module-staged-generic-attachment__filename",
		StagedFileBusy:     ".module-image__loading-placeholder",
		StagedFileRemove:   ".module-staged-generic-attachment__close-button, .module-image__close-button",
		FileInput:          "input[data-testid=attachfile-input]",
		MessageRequest:     ".module-message-request-actions",
		AdminsOnly:         ".AnnouncementsOnlyGroupBanner__banner",
		SafetyNumber:       safety,
		SafetyNumberCancel: safety + "__close-button",
	}
}
