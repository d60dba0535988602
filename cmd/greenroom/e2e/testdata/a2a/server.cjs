// An agent on the JavaScript SDK. It prints its address, and the first word of a message says what it does.
const express = require('express');
const { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } = require('@a2a-js/sdk');
const { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } = require('@a2a-js/sdk/server');
const { UserBuilder, agentCardHandler, jsonRpcHandler } = require('@a2a-js/sdk/server/express');

const [token, mode] = process.argv.slice(2);
const turns = new Map();
const held = new Map();

function voice(bus, taskId, contextId) {
  const message = (text) => ({ messageId: crypto.randomUUID(), role: 'ROLE_AGENT', contextId, parts: [{ text }] });
  return {
    say: (text) => bus.publish(AgentEvent.message(Message.fromJSON(message(text)))),
    begin: (task) => bus.publish(AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } }))),
    status: (state, text) => bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({
      taskId, contextId, status: { state: `TASK_STATE_${state}`, message: text && message(text) },
    }))),
    add: (append, ...parts) => bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({
      taskId, contextId, append, artifact: { artifactId: 'findings', parts },
    }))),
  };
}

const work = () => new Promise((resolve) => setTimeout(resolve, 30));

const executor = {
  async execute({ userMessage, taskId, contextId, task }, bus) {
    const text = Message.toJSON(userMessage).parts[0].text;
    const v = voice(bus, taskId, contextId);
    turns.set(contextId, (turns.get(contextId) ?? 0) + 1);
    if (text === 'count') {
      return v.say(`turn ${turns.get(contextId)} of this context`);
    }
    v.begin(task);
    await work();
    v.status('WORKING', text === 'hold' ? undefined : 'Looking into it.');
    await work();
    if (task) {
      v.status('COMPLETED', `painted ${text}`);
    } else if (text === 'paint') {
      v.status('INPUT_REQUIRED', 'Which colour?');
    } else if (text === 'fail') {
      v.status('FAILED', 'the library is closed');
    } else if (text === 'hold') {
      console.log('holding');
      await new Promise((release) => held.set(taskId, () => { v.status('CANCELED'); release(); }));
    } else {
      v.add(false, { text: 'Two sour' });
      v.add(true, { text: 'ces agree.' }, { data: { sources: 2 } }, { raw: btoa('a,b'), filename: 'table.csv', mediaType: 'text/csv' });
      v.status('COMPLETED');
    }
  },
  async cancelTask(taskId) {
    held.get(taskId)();
    console.log('cancelled');
  },
};

const app = express();
const server = app.listen(0, '127.0.0.1', () => {
  const origin = `http://127.0.0.1:${server.address().port}`;
  const handler = new DefaultRequestHandler(AgentCard.fromJSON({
    name: 'Researcher', description: 'Finds sources', version: '2.1.0',
    supportedInterfaces: [{ url: `${origin}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
    capabilities: { streaming: mode === 'streaming' },
    defaultInputModes: ['text/plain'], defaultOutputModes: ['text/plain'],
    skills: [{ id: 'research', name: 'Research', description: 'Finds sources', tags: ['citations'] }],
  }), new InMemoryTaskStore(), executor);
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: handler }));
  app.use('/rpc', (request, response, next) => (request.get('Authorization') === `Bearer ${token}` ? next() : response.sendStatus(401)));
  app.use('/rpc', jsonRpcHandler({ requestHandler: handler, userBuilder: UserBuilder.noAuthentication }));
  console.log(origin);
});
