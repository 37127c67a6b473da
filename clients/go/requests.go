package notelith

import (
	"crypto/rand"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// repeatable says whether the RPC at a path such as /notelith.v1.NoteService/GetNote may be sent
// again when its fate is unknown.
func repeatable(path string) bool {
	name := strings.ReplaceAll(strings.TrimPrefix(path, "/"), "/", ".")
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	method, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return false
	}
	options, _ := method.Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel() != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN ||
		singular(method.Input(), "request_id", protoreflect.StringKind) != nil
}

func singular(message protoreflect.MessageDescriptor, name protoreflect.Name, kind protoreflect.Kind) protoreflect.FieldDescriptor {
	if field := message.Fields().ByName(name); field != nil && field.Kind() == kind && !field.IsList() {
		return field
	}
	return nil
}

// emptyText is the string field of this name, if the message has one and it is empty.
func emptyText(message protoreflect.Message, name protoreflect.Name) protoreflect.FieldDescriptor {
	field := singular(message.Descriptor(), name, protoreflect.StringKind)
	if field != nil && message.Get(field).String() == "" {
		return field
	}
	return nil
}

// withDefaults returns the request with a source and a request id. It never changes the caller's.
func withDefaults(request any, source string) any {
	original, ok := request.(proto.Message)
	if !ok {
		return request
	}
	id := emptyText(original.ProtoReflect(), "request_id")
	lacksSource := false
	if source != "" {
		eachEmptySource(original.ProtoReflect(), func(protoreflect.Message, protoreflect.FieldDescriptor) {
			lacksSource = true
		})
	}
	if id == nil && !lacksSource {
		return request
	}
	filled := copyOf(original)
	if id != nil {
		filled.ProtoReflect().Set(id, protoreflect.ValueOfString(rand.Text()))
	}
	if lacksSource {
		eachEmptySource(filled.ProtoReflect(), func(message protoreflect.Message, field protoreflect.FieldDescriptor) {
			message.Set(field, protoreflect.ValueOfString(source))
		})
	}
	return filled
}

// copyOf is like proto.Clone, but gives an empty message for nil.
func copyOf[M proto.Message](message M) M {
	clone := message.ProtoReflect().New().Interface()
	proto.Merge(clone, message)
	return clone.(M)
}

// eachEmptySource finds the empty source of a request, or else those of the requests inside it, such
// as a batch's operations. The source of a message that is not a request is data.
func eachEmptySource(message protoreflect.Message, visit func(protoreflect.Message, protoreflect.FieldDescriptor)) {
	descriptor := message.Descriptor()
	if strings.HasSuffix(string(descriptor.Name()), "Request") && descriptor.Fields().ByName("source") != nil {
		if field := emptyText(message, "source"); field != nil {
			visit(message, field)
		}
		return
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				if item := value.List().Get(i).Message(); item.IsValid() {
					eachEmptySource(item, visit)
				}
			}
		case value.Message().IsValid():
			eachEmptySource(value.Message(), visit)
		}
		return true
	})
}

// invalidText is the place of the first string in a request that is not UTF-8, if there is one.
func invalidText(request any) (place string) {
	if message, ok := request.(proto.Message); ok {
		protorange.Range(message.ProtoReflect(), func(at protopath.Values) error {
			if text, ok := at.Index(-1).Value.Interface().(string); ok && !utf8.ValidString(text) {
				place = strings.TrimPrefix(at.Path[1:].String(), ".")
				return protorange.Terminate
			}
			return nil
		})
	}
	return place
}
