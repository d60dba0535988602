package a2a

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// The error codes that we give before the SDK sees a request. The SDK alone would call some invalid
// requests invalid parameters, and some invalid parameters invalid JSON.
const (
	codeParseError          = -32700
	codeInvalidRequest      = -32600
	codeInvalidParams       = -32602
	codeVersionNotSupported = -32009
)

type rpcRequest struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
}

type rpcError struct {
	Code    int         `json:"code"`
	Message string      `json:"message"`
	Data    []errorInfo `json:"data,omitempty"`
}

// errorInfo is google.rpc.ErrorInfo, which names an error of A2A's own.
type errorInfo struct {
	Type   string `json:"@type"`
	Reason string `json:"reason"`
	Domain string `json:"domain"`
}

type rpcErrorResponse struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Error   rpcError        `json:"error"`
}

// checkRequest returns the body for the SDK to serve, or the response that refuses it.
// version is empty if the caller named none.
func checkRequest(body []byte, version a2a.ProtocolVersion) ([]byte, *rpcErrorResponse) {
	var request rpcRequest
	err := json.Unmarshal(body, &request)
	refusal := func(code int, message string, data ...errorInfo) ([]byte, *rpcErrorResponse) {
		return nil, &rpcErrorResponse{JSONRPC: "2.0", ID: request.ID, Error: rpcError{code, message, data}}
	}
	switch _, notJSON := errors.AsType[*json.SyntaxError](err); {
	case notJSON:
		return refusal(codeParseError, "the body is not valid JSON: "+err.Error())
	case !isRequestID(request.ID):
		request.ID = nil
		return refusal(codeInvalidRequest, "the id must be a string or a number")
	case err != nil || request.JSONRPC != "2.0" || request.Method == "":
		return refusal(codeInvalidRequest, `the body must be one JSON object, with "jsonrpc": "2.0" and a method's name`)
	case version != "" && !isSupported(version):
		return refusal(codeVersionNotSupported, "this agent speaks A2A "+string(a2a.Version),
			errorInfo{"type.googleapis.com/google.rpc.ErrorInfo", "VERSION_NOT_SUPPORTED", "a2a-protocol.org"})
	}
	if request.Params == nil { // JSON-RPC lets a caller leave them out, and the SDK does not.
		request.Params = json.RawMessage("{}")
		body, _ = json.Marshal(request) // It was decoded from JSON.
	}
	if err := checkParams(request.Method, request.Params); err != nil {
		return refusal(codeInvalidParams, "invalid params: "+clip(err.Error(), 200))
	}
	return body, nil
}

func isRequestID(id json.RawMessage) bool {
	return len(id) == 0 || id[0] != '{' && id[0] != '[' && id[0] != 't' && id[0] != 'f'
}

func checkParams(method string, params json.RawMessage) error {
	switch method {
	case "SendMessage", "SendStreamingMessage":
		var p a2a.SendMessageRequest
		if err := json.Unmarshal(params, &p); err != nil || p.Config == nil {
			return err
		}
		return checkHistoryLength(p.Config.HistoryLength)
	case "GetTask", "CancelTask", "SubscribeToTask":
		var p a2a.GetTaskRequest
		if err := json.Unmarshal(params, &p); err != nil {
			return err
		} else if p.ID == "" {
			return errors.New("id is required")
		}
		return checkHistoryLength(p.HistoryLength)
	case "ListTasks":
		return checkListParams(params)
	default:
		return nil
	}
}

func checkListParams(params json.RawMessage) error {
	var p struct {
		a2a.ListTasksRequest
		// The SDK reads an unknown status, and a size of zero, as not given.
		Status   string `json:"status"`
		PageSize *int   `json:"pageSize"`
	}
	switch err := json.Unmarshal(params, &p); {
	case err != nil:
		return err
	case p.PageSize != nil && (*p.PageSize < 1 || *p.PageSize > maxPageSize):
		return fmt.Errorf("pageSize must be from 1 to %d", maxPageSize)
	case p.Status != "" && a2a.TaskStateFromString(p.Status).String() != p.Status:
		return fmt.Errorf("status must be a task's state, such as %s", a2a.TaskStateWorking)
	default:
		return checkHistoryLength(p.HistoryLength)
	}
}

func checkHistoryLength(length *int) error {
	if length != nil && *length < 0 {
		return errors.New("historyLength cannot be negative")
	}
	return nil
}
