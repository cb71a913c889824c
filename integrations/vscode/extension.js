// Starts `downwind lsp` for the open folders.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function showReferences(address, { line, character }) {
  const [uri, position] = [vscode.Uri.parse(address), new vscode.Position(line, character)];
  const found = await vscode.commands.executeCommand("vscode.executeReferenceProvider", uri, position);
  await vscode.commands.executeCommand("editor.action.showReferences", uri, position, found);
}

exports.activate = async (context) => {
  if (!vscode.workspace.workspaceFolders) return;
  const [command, ...args] = vscode.workspace.getConfiguration("downwind").get("command");
  const fileEvents = vscode.workspace.createFileSystemWatcher("**/*");
  context.subscriptions.push(fileEvents, vscode.commands.registerCommand("downwind.references", showReferences));
  const options = { documentSelector: [{ scheme: "file" }], synchronize: { fileEvents } };
  client = new LanguageClient("downwind", "Downwind", { command, args }, options);
  await client.start();
};

exports.deactivate = () => client?.stop();
