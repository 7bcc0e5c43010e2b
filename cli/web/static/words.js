// The page's own words, in English and in Chinese. A game's words come from the server, as phrases.

import { settings } from "./settings.js";

const WORDS = {
  sections: ["Sections", "栏目"],
  lobby: ["Play", "对局"],
  records: ["Review", "复盘"],
  position: ["Ask", "支招"],
  retry: ["Try again", "重试"],
  close: ["Close", "关闭"],
  serverGone: [
    "The server does not answer. If it was stopped, run “cardgym serve” again.",
    "服务器没有响应。如果它已经退出，请重新运行“cardgym serve”。",
  ],
  serverFailed: ["The server failed. Its terminal says why.", "服务器出错了，原因请看它的终端。"],
  working: ["Still working…", "仍在计算……"],
  compiling: ["Code is compiled on first use, which can take a minute.", "首次使用需要编译，可能要等一分钟。"],

  chooseGame: ["Choose a game", "选择游戏"],
  game: ["Game", "游戏"],
  options: ["Options", "选项"],
  yourSeat: ["Your seat", "你的座位"],
  watch: ["None: watch", "不入座，观战"],
  opponents: ["Opponents", "对手"],
  agents: ["Agents", "智能体"],
  advisor: ["Advisor", "顾问"],
  yourName: ["Your name", "你的名字"],
  more: ["Each seat's agent, and the seed", "逐个座位选择，以及随机种子"],
  seed: ["Seed", "随机种子"],
  random: ["random", "随机"],
  deal: ["Deal", "发牌"],
  dealing: ["Setting the table…", "正在准备牌桌……"],
  backToTable: ["Back to your table", "回到牌桌"],
  rules: ["Rules", "规则"],

  table: ["Table", "牌桌"],
  seat: ["Seat {}", "座位 {}"],
  you: ["You", "你"],
  handNumber: ["Hand {}", "第 {} 局"],
  handOf: ["Hand, of {}", "第几局（共 {} 局）"],
  yourCards: ["Your cards: arrows move, Space chooses, Enter plays", "你的手牌：方向键移动，空格选牌，回车出牌"],
  cardsLeft: ["Cards: {}", "{} 张牌"],
  hiddenCards: ["{} face down", "{} 张暗牌"],
  cardName: ["{1} of {0}", "{0}{1}"],
  suits: ["diamonds clubs hearts spades", "方片 梅花 红桃 黑桃"],
  courts: ["ace jack queen king", "A J Q K"],
  BJ: ["small joker", "小王"],
  RJ: ["big joker", "大王"],
  yourTurn: ["Your turn", "轮到你了"],
  chooseCards: ["Your turn: choose cards", "轮到你了，请选牌"],
  thinking: ["{} is thinking…", "{} 正在思考……"],
  paused: ["Paused", "已暂停"],
  passingForYou: ["You have no other move: passing for you", "要不起，自动不出"],
  playCards: ["Play", "出牌"],
  hint: ["Hint", "提示"],
  hintIs: ["Hint: {}", "提示：{}"],
  advisorThinking: ["The advisor is thinking…", "顾问正在思考……"],
  undo: ["Undo", "悔棋"],
  pause: ["Pause", "暂停"],
  resume: ["Go on", "继续"],
  step: ["One move", "走一步"],
  nextHand: ["Next hand", "下一局"],
  newGame: ["New game", "新的一场"],
  endGame: ["End this game", "结束这一场"],
  reviewHand: ["Review", "复盘"],
  youWin: ["You win!", "你赢了！"],
  wonBy: ["Won by {}", "赢家：{}"],
  nobodyWins: ["Nobody wins", "本局没有输赢"],
  movedOn: ["This table had moved on in another tab.", "这张牌桌已在别的标签页里继续了。"],
  comma: [", ", "、"],

  unseen: ["Unseen cards", "记牌器"],
  score: ["Score", "总分"],
  moves: ["Moves", "出牌记录"],
  noMoves: ["No move yet.", "还没有人行动。"],
  autoPass: ["Pass for me when I must", "要不起时自动不出"],
  pace: ["Pace", "速度"],
  slow: ["slow", "慢"],
  normal: ["normal", "正常"],
  fast: ["fast", "快"],
  playKeys: [
    "Keys: ← → and Space choose, Enter plays, P passes, H hints, U undoes, N deals.",
    "按键：← → 和空格选牌，回车出牌，P 不出，H 提示，U 悔棋，N 下一局。",
  ],

  adviceOf: ["Advice of {}", "{} 的建议"],
  adviceFor: ["Advice for move {0} · {1}", "第 {0} 步的建议 · {1}"],
  advice: ["Advice", "建议"],
  move: ["Move", "走法"],
  probability: ["Plays it", "概率"],
  payoff: ["Payoff", "期望得分"],
  winRate: ["Wins", "胜率"],
  played: ["played", "实战"],
  cost: ["The move played cost about {}.", "实战的走法约损失 {} 分。"],
  noCost: ["No move looks better than the one played.", "没有比实战更好的走法。"],
  handOver: ["The hand is over.", "本局已经结束。"],
  recordStops: ["The record stops here.", "记录到此为止。"],
  otherSeat: ["{} is to act. Open the cards to see its advice.", "轮到{}。切换到明牌可以看它的建议。"],

  view: ["View", "视角"],
  openCards: ["Open cards", "明牌"],
  first: ["First move", "回到开头"],
  previous: ["Previous move", "上一步"],
  next: ["Next move", "下一步"],
  last: ["Last move", "跳到结尾"],
  moveOf: ["After {0} of {1} moves", "已走 {0} 步，共 {1} 步"],
  chance: ["Chance of winning", "胜率走势"],
  analysing: ["analysing {0} of {1}…", "正在分析 {0}/{1}……"],
  costliest: ["Costliest moves", "损失最大的走法"],
  noCostly: ["None so far.", "暂时没有。"],
  playOn: ["Play on from here", "从这里接着打"],
  download: ["Download the record", "下载记录"],
  withheld: [
    "The record holds the deals to come: end the game at the table to download it.",
    "记录里含有之后的发牌；在牌桌上结束这一场之后才能下载。",
  ],
  reviewKeys: ["Keys: ← → step, Home and End jump.", "按键：← → 逐步查看，Home 和 End 跳到两端。"],
  opening: ["Opening…", "正在打开……"],

  recordsTitle: ["Review a game", "复盘"],
  recordsAbout: [
    "Open a file that --record wrote, or that you downloaded here. To review your own hand, press Review when it ends.",
    "打开 --record 写下的文件，或者在这里下载的记录。想复盘自己打的牌，请在一局结束时点“复盘”。",
  ],
  chooseFile: ["Choose a record file, or drop it here", "选择记录文件，或把它拖到这里"],
  tooLarge: [
    "The file is larger than {} MB. Open it with: cardgym serve --records FILE",
    "文件超过 {} MB。请这样打开：cardgym serve --records FILE",
  ],
  line: ["Line {}", "第 {} 行"],
  moveCount: ["Moves: {}", "{} 步"],
  unfinished: ["unfinished", "未打完"],
  moreLines: ["More lines", "更多"],

  positionTitle: ["Ask about a position", "给实战局面支招"],
  positionAbout: ["Type in what you know of a real game, on your turn.", "轮到你时，输入你知道的情况。"],
  handField: ["Your cards, as dealt", "发到手的牌"],
  handHelp: ["Such as 3S KD RJ; or 3445TJQ2B where suits do not count.", "如 3S KD RJ；不论花色时可写 3445TJQ2B。"],
  shownField: ["Cards shown to all", "亮出的牌"],
  shownHelp: ["Those that the deal turned up, if any.", "发牌时公开的牌，如底牌；没有就留空。"],
  movesField: ["Every move so far", "到目前为止的每一步"],
  movesHelp: ["In order, with commas or new lines between: 33, pass, 55", "按顺序，用逗号或换行隔开：33，不出，55"],
  askAdvice: ["Advise me", "请支招"],
  positionEmpty: ["The table and the advice appear here.", "牌桌和建议会显示在这里。"],
};

/** The words under a key, with `{}` or `{0}`, `{1}` filled in. */
export function t(key, ...values) {
  const words = WORDS[key][settings.language === "zh" ? 1 : 0];
  return words.replace(/\{(\d?)\}/g, (_, index) => values[Number(index)]);
}

export function say(phrase) {
  return settings.language === "zh" ? phrase.zh : phrase.en;
}

/** `+2`, `−0.33`, `0`; with `fixed`, always two decimals, for a column. */
export function amount(payoff, fixed = false) {
  const style = { signDisplay: "exceptZero", maximumFractionDigits: 2, minimumFractionDigits: fixed ? 2 : 0 };
  return payoff.toLocaleString("en", style).replace("-", "−");
}

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}
