package chunkmanager

// Aged is what an item has that is too old for the product. Unlike a Lack, it does not make the item due.
type Aged struct {
	// Until is the last time that was deleted or left out, in ISO 8601 and the product's calendar.
	Until string `json:"until"`
	// Wholly says that the product holds nothing of the item. Its record only keeps a resume from opening it.
	Wholly bool `json:"wholly,omitempty"`
}
